"""The server: our own pages and their routes, on a Gradio server that also has the API.

`server` owns the port. A request passes `gate`, and then goes either to Gradio, which calls `api`,
or to the routes that `app` puts together. Both reach the core through `service`.
"""

"""The server: our own pages and their handlers, on a Gradio server that also has the API."""

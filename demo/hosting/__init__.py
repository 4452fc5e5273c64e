"""Building a Hugging Face Space, uploading it, and running inside one."""

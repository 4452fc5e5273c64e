# SEAM: demo.web.static_files
from .static_files import UI as UI

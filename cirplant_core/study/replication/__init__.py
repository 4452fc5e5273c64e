# SEAM: cirplant_core.study


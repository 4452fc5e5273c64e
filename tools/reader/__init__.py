"""Makes the weights that ship: the sentence reader's and CIRPLANT's, from generated examples."""

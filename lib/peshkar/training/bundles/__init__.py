"""Write trained networks as bundles: member directories, a model card and a manifest."""

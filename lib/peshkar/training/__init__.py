"""Train models and write them as bundles.

Each subpackage imports only earlier ones: core, data, postprocessing, bundles, joint, recipes.
"""

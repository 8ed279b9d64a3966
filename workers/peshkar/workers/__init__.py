"""Workers claim jobs from a broker, run the models, and publish the results."""

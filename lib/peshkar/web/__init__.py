"""The HTTP server and the upload page: a gRPC client of the gateway, in its own process."""

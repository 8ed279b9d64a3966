"""Convert requests and results to and from protobuf, and define the gRPC transport settings."""

"""The gRPC gateway: it splits incoming text into jobs and streams their results back in order."""

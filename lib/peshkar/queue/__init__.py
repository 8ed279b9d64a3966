"""Job brokers between gateways and workers: Redis Streams, or in memory within one process."""

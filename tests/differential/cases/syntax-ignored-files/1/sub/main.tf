not a configuration

apiVersion: v2
name: class
description: The SecretProviderClass, released before the application
version: 1.0.0

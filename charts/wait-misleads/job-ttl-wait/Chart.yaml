apiVersion: v2
name: shop
description: An application that is slow to become ready, and a Job that is soon over
version: 1.0.0

apiVersion: v2
name: shop
description: The bulky data and the nightly task of a shop
version: 1.0.0

apiVersion: v2
name: test-chart
version: 0.1.0

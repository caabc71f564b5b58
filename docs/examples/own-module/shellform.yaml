modules:
  current:
    source: ./link
    vars: { path: current, target: releases/v1 }

"""What all networks share: the device, and checkpoints. Only `gpus` can be imported without torch."""

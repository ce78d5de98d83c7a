# Arguments of lightning.Trainer; add others as +trainer.name=value. Epochs are set with each model.
accelerator: auto  # CUDA when there is one, and otherwise the CPU
devices: 1  # more than one, or a list of GPUs, trains with DDP
num_nodes: 1

# Arguments of lightning.Trainer; add others as +trainer.name=value. Epochs are set with each model.
accelerator: auto  # CUDA when there is one, and otherwise the CPU
devices: 1

"""Run an experiment: `python train.py --help` lists the choices."""

from protnn.cli.train import main

if __name__ == "__main__":
    main()

import pytest
from hydra import compose, initialize_config_dir
from omegaconf import OmegaConf

from protnn.cli.train import CONFIGS


@pytest.fixture(scope="session")
def configure():
    def configure(*overrides):
        with initialize_config_dir(str(CONFIGS), version_base="1.3"):
            return OmegaConf.to_container(compose("train", list(overrides)), resolve=True)

    return configure

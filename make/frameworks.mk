# The PyTorch and JAX losses, and ctckit.audio, are tested in environments of their own, from conda-forge.
.PHONY: environments check-frameworks check-old-jax check-wav2vec2 digits digits-plot

FRAMEWORKS := build/frameworks
OLD_JAX := build/old-jax

WITH_JAX := python=3.11 pip pytest tqdm optax 'jaxlib=*=cpu*'

environments: $(FRAMEWORKS)/audio $(OLD_JAX)/ready

$(FRAMEWORKS)/ready:
	$(call conda_environment,$(WITH_JAX) jax=0.10.2 'pytorch=2.10=cpu*' scikit-learn \
	    matplotlib-base hypothesis pytest-xdist)
	touch $@

# conda-forge's PyAV, or what its torchaudio depends on, would bring all of FFmpeg's optional libraries.
# transformers 5.27.1 cannot load a Wav2Vec2ProcessorWithLM, whatever its decoder.
$(FRAMEWORKS)/audio: $(FRAMEWORKS)/ready
	$(FRAMEWORKS)/bin/pip install -q --no-compile av flashlight-text transformers==5.17.0
	micromamba install -y -q --no-pyc --no-deps -p $(abspath $(@D)) -c conda-forge \
	    'torchaudio=2.10=cpu_py311*'
	touch $@

$(FRAMEWORKS)/installed: | $(FRAMEWORKS)/audio

$(OLD_JAX)/ready:
	$(call conda_environment,$(WITH_JAX) jax=0.5.2)
	touch $@

$(FRAMEWORKS)/installed $(OLD_JAX)/installed: %/installed: %/ready build/wheel
	$*/bin/pip install -q --no-deps --force-reinstall build/wheel/*.whl
	touch $@

check-frameworks: $(FRAMEWORKS)/installed $(ESPNET)/ready
	PYTHONPATH=$(ESPNET) $(call pytest_on_all_cores,$(FRAMEWORKS)) tests/frameworks \
	    --ignore tests/frameworks/test_wav2vec2.py

check-old-jax: $(OLD_JAX)/installed
	$(OLD_JAX)/bin/pytest -q tests/frameworks/test_jax.py

# This downloads facebook/wav2vec2-base-960h.
check-wav2vec2: $(PEERS)/installed
	$(PEERS)/bin/pytest -q -s tests/frameworks/test_wav2vec2.py

digits: $(FRAMEWORKS)/installed
	$(FRAMEWORKS)/bin/python examples/digits.py

digits-plot: $(FRAMEWORKS)/installed
	$(FRAMEWORKS)/bin/python examples/digits.py --compare --plot docs/digits.png

# docker build --target cpu -t specimen:cpu .     the API and CPU workers; no torch
# docker build --target cuda -t specimen:cuda .   GPU workers
# Both install the versions in deploy/locks, which `make lock` renews.
FROM python:3.12-slim AS wheel
WORKDIR /source
COPY pyproject.toml README.md ./
COPY app app
COPY fonts fonts
COPY templates templates
RUN pip wheel --no-deps --wheel-dir /wheel .

FROM python:3.12-slim AS cpu
RUN --mount=from=wheel,source=/wheel,target=/wheel --mount=source=deploy/locks,target=/locks \
    pip install --no-cache-dir --no-deps --requirement /locks/cpu.txt /wheel/*.whl \
    && pip check \
    && useradd --uid 10001 --create-home specimen \
    && install -d -o specimen /data
ENV SPECIMEN_HOME=/data HF_HOME=/data/models MPLCONFIGDIR=/data/matplotlib
USER 10001
EXPOSE 8000
ENTRYPOINT ["specimen"]
CMD ["serve", "--host", "0.0.0.0"]

# torch's wheels bring the CUDA libraries; NVIDIA's container runtime brings the driver.
FROM cpu AS cuda
USER root
RUN --mount=source=deploy/locks,target=/locks \
    pip install --no-cache-dir --no-deps --requirement /locks/cuda.txt && pip check
ENV NVIDIA_VISIBLE_DEVICES=all NVIDIA_DRIVER_CAPABILITIES=compute,utility
USER 10001
CMD ["worker", "--queue", "gpu"]

FROM python:3.12-slim-bookworm AS build
RUN python -m venv /opt/patchwood
COPY requirements.lock /src/
RUN /opt/patchwood/bin/pip install --no-cache-dir --no-deps -r /src/requirements.lock
COPY pyproject.toml README.md /src/
COPY app /src/app
RUN /opt/patchwood/bin/pip install --no-cache-dir --no-deps /src
RUN /opt/patchwood/bin/patchwood weights /opt/patchwood/weights --store /tmp/store

FROM python:3.12-slim-bookworm
RUN useradd --uid 10001 --user-group --home-dir /store patchwood && install -d -o patchwood -g patchwood /store
COPY --from=build /opt/patchwood /opt/patchwood
# The root may be read-only, so caches are on the volume. Kernels are compiled there for the CPU that runs them.
ENV PATH=/opt/patchwood/bin:$PATH \
    PATCHWOOD_HOST=0.0.0.0 \
    PATCHWOOD_PORT=8000 \
    PATCHWOOD_STORE=/store \
    PATCHWOOD_WEIGHTS=/opt/patchwood/weights \
    PATCHWOOD_LOG_FORMAT=json \
    XDG_CACHE_HOME=/store/cache \
    NUMBA_CACHE_DIR=/store/cache/numba \
    MPLCONFIGDIR=/store/cache/matplotlib
USER 10001:10001
VOLUME /store
EXPOSE 8000
# This is for `serve`. A worker listens on no port, so turn it off there.
HEALTHCHECK --interval=10s --timeout=5s --start-period=300s \
    CMD python -c "import http.client as h, sys; c = h.HTTPConnection('127.0.0.1', $PATCHWOOD_PORT); c.request('GET', '/readyz'); sys.exit(c.getresponse().status != 200)"
ENTRYPOINT ["patchwood"]
CMD ["serve"]

# PyStan publishes Linux wheels for x86-64 only.
FROM --platform=linux/amd64 python:3.11-slim-bookworm AS base
ENV PATH=/opt/peerlens/bin:$PATH \
    PEERLENS_CACHE_DIR=/var/cache/peerlens \
    PEERLENS_DATA_DIR=/var/lib/peerlens
RUN useradd --system --uid 10001 --no-create-home peerlens \
    && install -d -o peerlens -m 700 "$PEERLENS_CACHE_DIR" "$PEERLENS_DATA_DIR"

FROM base AS build
RUN apt-get update && apt-get install -y --no-install-recommends g++
COPY . /src
RUN python -m venv /opt/peerlens \
    && pip install --no-cache-dir --constraint /src/constraints.txt /src
USER peerlens
# A compiled model is tied to the interpreter's path, which is the same in the last stage.
RUN peerlens compile

FROM base
COPY --from=build /opt/peerlens /opt/peerlens
COPY --from=build --chown=peerlens /var/cache/peerlens /var/cache/peerlens
USER peerlens
VOLUME /var/lib/peerlens
EXPOSE 8000
ENTRYPOINT ["peerlens"]
CMD ["serve", "--host", "0.0.0.0", "--port", "8000"]

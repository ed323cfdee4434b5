# From the repository's root: docker build -f deploy/Dockerfile -t tooltape .
FROM python:3.13-slim AS build
COPY pyproject.toml constraints.txt README.md /source/
COPY proxy /source/proxy
COPY fault_profiles /source/fault_profiles
RUN python -m venv /opt/tooltape \
 && /opt/tooltape/bin/pip install --no-cache-dir --constraint /source/constraints.txt "/source[s3]"

FROM python:3.13-slim
COPY --from=build /opt/tooltape /opt/tooltape
RUN useradd --uid 10001 --no-create-home tooltape && install -d -o tooltape -m 700 /data
USER 10001
ENV PATH=/opt/tooltape/bin:$PATH TOOLTAPE_HOME=/data/home
WORKDIR /data
VOLUME /data
EXPOSE 8080
HEALTHCHECK CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8080); c.request('GET', '/_tooltape/health'); exit(c.getresponse().status != 200)"]
ENTRYPOINT ["tooltape"]
CMD ["record", "/data/recordings/", "--host", "0.0.0.0", "--port", "8080"]

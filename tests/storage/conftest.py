import os
import secrets
from urllib.parse import urlsplit

import pytest
from pyarrow import fs


class Bucket:
    """A new bucket, which is filled and looked into with Arrow alone."""

    def __init__(self, server):
        self.name, self.port = f"test-{secrets.token_hex(6)}", server.port
        self.key, self.secret = server.username, server.password
        self.settings = {
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{server.port}",
            "AWS_ENDPOINT_URL_S3": f"http://127.0.0.1:{server.port}",
            "AWS_REGION": "us-east-1",
            "AWS_ACCESS_KEY_ID": self.key,
            "AWS_SECRET_ACCESS_KEY": self.secret,
            "AWS_EC2_METADATA_DISABLED": "true",
            # rclone takes no part that is sent in chunks, with a checksum after them.
            "AWS_REQUEST_CHECKSUM_CALCULATION": "when_required",
        }

    def create(self):
        self.system = fs.S3FileSystem(
            access_key=self.key,
            secret_key=self.secret,
            region="us-east-1",
            endpoint_override=self.settings["AWS_ENDPOINT_URL"],
            allow_bucket_creation=True,
        )
        self.system.create_dir(self.name)

    def __truediv__(self, key):
        return f"s3://{self.name}/{key}"

    def put(self, key, content):
        with self.system.open_output_stream(f"{self.name}/{key}", None) as stream:
            stream.write(content)
        return self / key

    def put_folder(self, folder):
        for path in filter(os.path.isfile, folder.rglob("*")):
            self.put(path.relative_to(folder.parent).as_posix(), path.read_bytes())
        return self / folder.name

    def get(self, key):
        with self.system.open_input_file(f"{self.name}/{key}") as stream:
            return stream.read()

    def names(self):
        found = self.system.get_file_info(fs.FileSelector(self.name, recursive=True))
        return sorted(one.path.partition("/")[2] for one in found if one.is_file)


@pytest.fixture
def bucket(monkeypatch):
    if not (server := os.environ.get("ODDROWS_TEST_S3")):
        pytest.skip("there is no S3 server; .ci/s3 starts one")
    bucket = Bucket(urlsplit(server))
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    for name, value in bucket.settings.items():
        monkeypatch.setenv(name, value)
    bucket.create()
    return bucket


@pytest.fixture(params=["local", "remote"])
def placed(request):
    """The path of a folder, or the address of its copy in a bucket."""
    return str if request.param == "local" else request.getfixturevalue("bucket").put_folder


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

"""Runtimes that ignore the proxy variables, recorded and replayed with no change."""

import shutil
import subprocess

import pytest

from tests.launch.test_isolation import HAS_NAMESPACES
from tests.support.offline import exchange

pytestmark = [
    pytest.mark.integration,
    pytest.mark.timeout(300),
    pytest.mark.skipif(not HAS_NAMESPACES, reason="needs namespaces"),
]

NODE = """
for (const url of process.argv.slice(2))
  for (const _ of [1, 2]) console.log(await (await fetch(url)).text());
"""
JAVA = """
import java.net.URI;
import java.net.http.*;
class Agent {
  public static void main(String[] urls) throws Exception {
    if (System.getProperty("own") == null) throw new Error("the user's options are lost");
    for (String url : urls) {
      var request = HttpRequest.newBuilder(URI.create(url)).build();
      var asText = HttpResponse.BodyHandlers.ofString();
      System.out.println(HttpClient.newHttpClient().send(request, asText).body());
      System.out.println(new String(URI.create(url).toURL().openStream().readAllBytes()));
    }
  }
}
"""
GO = """
package main
import ("fmt"; "io"; "net/http"; "os")
func main() {
  custom := &http.Client{Transport: &http.Transport{ForceAttemptHTTP2: true}}
  for _, url := range os.Args[1:] {
    for _, client := range []*http.Client{http.DefaultClient, custom} {
      answer, err := client.Get(url)
      if err != nil { panic(err) }
      body, _ := io.ReadAll(answer.Body)
      fmt.Println(string(body))
    }
  }
}
"""
URLLIB3 = """
import certifi, sys, urllib3
for url in sys.argv[1:]:
    for pool in urllib3.PoolManager(), urllib3.PoolManager(ca_certs=certifi.where()):
        print(pool.request("GET", url).data.decode())
"""
AGENTS = {
    "node": ("agent.mjs", NODE),
    "java": ("Agent.java", JAVA),
    "go": ("agent.go", GO),
    "python": ("agent.py", URLLIB3),
}


@pytest.mark.parametrize("runtime", AGENTS)
def test_it_is_recorded_and_replayed(runtime, tooltape, offline, api, plain_api):
    if not shutil.which(runtime, path=tooltape.env["PATH"]):
        pytest.skip(f"needs {runtime}")
    command = [runtime, tooltape.write(*AGENTS[runtime])]
    if runtime == "go":
        subprocess.run(["go", "build", "agent.go"], cwd=tooltape.folder, check=True)
        command = ["./agent"]
    tooltape.env["JAVA_TOOL_OPTIONS"] = "-Down=1 -XX:TieredStopAtLevel=1"
    api.routes["*"], plain_api.routes["*"] = 1, 2
    urls = [f"{api.url.replace('127.0.0.1', 'localhost')}/a", f"{plain_api.url}/b"]
    options = ("--isolate", "--upstream-ca", tooltape.upstream_ca)
    result = tooltape.run("record", "real.jsonl", *options, "--", *command, *urls)
    assert (result.returncode, result.stdout.split()) == (0, list("1122")), result.stderr

    named = ["https://api.shop.test/c", "http://api.shop.test:8080/d"]
    tape = offline.record(*(exchange(f"GET {url}", n) for n, url in enumerate(named, 3)))
    result = tooltape.run("replay", "real.jsonl", tape, "--", *command, *urls, *named)
    assert (result.returncode, result.stdout.split()) == (0, list("11223344")), result.stderr
    assert len(api.seen + plain_api.seen) == 4

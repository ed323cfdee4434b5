"""Serves a small chat model on loopback as an OpenAI-compatible API, for small_model.py.

pip install torch transformers     # in an environment of its own
python benchmarks/small_model_server.py HuggingFaceTB/SmolLM2-360M-Instruct 8099
"""

import json
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer


def serve(name: str, port: int) -> None:
    torch.set_num_threads(1)
    tokenizer = AutoTokenizer.from_pretrained(name)
    model = AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)

    class Completions(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            prompt = tokenizer.apply_chat_template(
                asked["messages"], add_generation_prompt=True, return_tensors="pt", return_dict=True
            )
            size, most = prompt["input_ids"].shape[1], asked.get("max_tokens", 60)
            tokens = model.generate(**prompt, max_new_tokens=most, do_sample=False)[0, size:]
            text = tokenizer.decode(tokens, skip_special_tokens=True)
            print(repr(text), flush=True)
            reply = {
                "choices": [{"message": {"role": "assistant", "content": text}}],
                "usage": {"prompt_tokens": size, "completion_tokens": len(tokens)},
            }
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(reply).encode())

    print("ready", flush=True)
    HTTPServer(("127.0.0.1", port), Completions).serve_forever()


if __name__ == "__main__":
    serve(sys.argv[1], int(sys.argv[2]))

"""ChatOpenAI, keeping the reasoning deltas that compatible servers add and it drops."""

from langchain_core.outputs import ChatGenerationChunk
from langchain_openai import ChatOpenAI


class ChatOpenAICompatible(ChatOpenAI):
    def _convert_chunk_to_generation_chunk(
        self, chunk: dict, default_chunk_class: type, base_generation_info: dict | None
    ) -> ChatGenerationChunk | None:
        generation = super()._convert_chunk_to_generation_chunk(chunk, default_chunk_class, base_generation_info)
        if generation and chunk.get("choices"):
            delta = chunk["choices"][0]["delta"]
            # Servers differ in what they call it.
            if reasoning := delta.get("reasoning_content") or delta.get("reasoning"):
                generation.message.additional_kwargs["reasoning_content"] = reasoning
        return generation

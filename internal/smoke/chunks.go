package smoke

import (
	"bytes"
	"cmp"
	"encoding/json"
	"iter"
	"maps"
	"slices"
)

// finish says why a generation has ended.
type finish struct {
	Reason string `json:"finish_reason"`
}

// choice has its text in Delta in the chat format, and in Text in that of completions.
type choice struct {
	finish
	Index int
	Text  *string
	Delta *delta
}

type delta struct {
	Content, Reasoning, Refusal string
	ReasoningContent            string     `json:"reasoning_content"`
	ToolCalls                   []toolCall `json:"tool_calls"`
}

type toolCall struct {
	Function struct{ Name, Arguments string }
}

func (d delta) text() string {
	text := cmp.Or(d.ReasoningContent, d.Reasoning) + d.Content + d.Refusal
	for _, call := range d.ToolCalls {
		text += call.Function.Name + call.Function.Arguments
	}
	return text
}

// chunk is one line of a streamed generation: JSON Lines, or the data of a server-sent event.
type chunk struct {
	finish
	// LMI has the reason in its details, and the chat format in each choice.
	Details finish
	Choices []choice
	// Token is where LMI and TGI have the text.
	Token *struct{ Text string }
	// vLLM sends an object here, and TGI a message.
	Error json.RawMessage
}

func (c chunk) hasFailed() bool {
	hasError := len(c.Error) > 2 && (c.Error[0] == '{' || c.Error[0] == '"')
	failed := finish{"error"}
	return hasError || c.finish == failed || c.Details == failed ||
		slices.ContainsFunc(c.Choices, func(one choice) bool { return one.finish == failed })
}

// addTo adds what the chunk has generated to the texts of the choices, if it is in a known format.
func (c chunk) addTo(texts map[int][]byte) {
	if c.Token != nil {
		texts[0] = append(texts[0], c.Token.Text...)
	}
	for _, one := range c.Choices {
		if one.Delta != nil {
			texts[one.Index] = append(texts[one.Index], one.Delta.text()...)
		} else if one.Text != nil {
			texts[one.Index] = append(texts[one.Index], *one.Text...)
		}
	}
}

// chunksOf yields the lines of a reply that have data, each with what it says.
func chunksOf(reply []byte) iter.Seq2[[]byte, chunk] {
	return func(yield func([]byte, chunk) bool) {
		for line := range bytes.Lines(reply) {
			var c chunk
			line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("data:")))
			_ = json.Unmarshal(line, &c) // what is no such JSON reports nothing, and a member of another type is passed over
			if len(line) > 0 && string(line) != "[DONE]" && !yield(line, c) {
				return
			}
		}
	}
}

// failedChunk returns the line by which a model server reports a failure after its 200, or nil.
func failedChunk(reply []byte) []byte {
	for line, c := range chunksOf(reply) {
		if c.hasFailed() {
			return line
		}
	}
	return nil
}

// joined returns the text that a streamed reply has generated, however it was cut into chunks. Of any other reply, it returns the data.
func joined(reply []byte) []byte {
	texts := map[int][]byte{}
	for _, c := range chunksOf(reply) {
		c.addTo(texts)
	}
	var generated []byte
	for _, index := range slices.Sorted(maps.Keys(texts)) {
		generated = append(append(generated, texts[index]...), '\n')
	}
	if len(bytes.TrimSpace(generated)) > 0 {
		reply = generated
	}
	var data []byte
	for line := range chunksOf(reply) {
		data = append(append(data, line...), '\n')
	}
	return data
}

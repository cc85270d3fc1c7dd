package smoke

import (
	"bytes"
	"encoding/json"
	"iter"
	"slices"
)

// finish says why a generation has ended.
type finish struct {
	Reason string `json:"finish_reason"`
}

// choice has its text in Delta in the chat format, and in Text in that of completions.
type choice struct {
	finish
	Text  *string
	Delta *struct{ Content string }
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

// text returns what the chunk adds to a generation. isGenerated is false if it is in none of the known formats.
func (c chunk) text() (text string, isGenerated bool) {
	if c.Token != nil {
		return c.Token.Text, true
	}
	for _, one := range c.Choices {
		if one.Delta != nil {
			text, isGenerated = text+one.Delta.Content, true
		} else if one.Text != nil {
			text, isGenerated = text+*one.Text, true
		}
	}
	return text, isGenerated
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
	var generated []byte
	hasTokens := false
	for _, c := range chunksOf(reply) {
		text, isGenerated := c.text()
		generated, hasTokens = append(generated, text...), hasTokens || isGenerated
	}
	if hasTokens {
		reply = generated
	}
	var data []byte
	for line := range chunksOf(reply) {
		data = append(append(data, line...), '\n')
	}
	return data
}

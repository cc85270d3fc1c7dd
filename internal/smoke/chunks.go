package smoke

import (
	"bytes"
	"encoding/json"
	"slices"
)

// finish says why a generation has ended.
type finish struct {
	Reason string `json:"finish_reason"`
}

// chunk is one line of a streamed generation: JSON Lines, or the data of a server-sent event.
type chunk struct {
	finish
	// LMI has the reason in its details, and the chat format in each choice.
	Details finish
	Choices []finish
	// vLLM sends an object here, and TGI a message.
	Error json.RawMessage
}

func (c chunk) hasFailed() bool {
	hasError := len(c.Error) > 2 && (c.Error[0] == '{' || c.Error[0] == '"')
	return hasError || slices.Contains(append(c.Choices, c.Details, c.finish), finish{"error"})
}

// failedChunk returns the line by which a model server reports a failure after its 200, or nil.
func failedChunk(reply []byte) []byte {
	for line := range bytes.Lines(reply) {
		var c chunk
		line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("data:")))
		_ = json.Unmarshal(line, &c) // what is no such JSON reports nothing, and a member of another type is passed over
		if c.hasFailed() {
			return line
		}
	}
	return nil
}

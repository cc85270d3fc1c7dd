package tf

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"
)

// notesLife is how long the file of a run is kept. No process can tell that it is the last of its run.
const notesLife = 48 * time.Hour

// Notes are what the resources of one run of Terraform tell each other. Terraform starts a process for each provider
// alias, and the protocol passes nothing between them, so they append to one file. Where there is no file, a note
// reaches only its own process.
type Notes struct {
	path string

	mu     sync.Mutex
	opened bool
	file   *os.File
	// read is how many bytes of it are in values.
	read   int64
	values map[string]string
}

// Put takes a key and a value with no tab and no line break.
func (n *Notes) Put(key, value string) {
	if n.Get(key) == value {
		return
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.values[key] = value; n.file != nil {
		_, _ = n.file.WriteString(key + "\t" + value + "\n") // This process has it all the same.
	}
}

// Get returns the last value that a key was given, or "".
func (n *Notes) Get(key string) string {
	n.mu.Lock()
	defer n.mu.Unlock()
	if !n.opened {
		n.open()
	}
	if n.file == nil {
		return n.values[key]
	}
	news, _ := io.ReadAll(io.NewSectionReader(n.file, n.read, 1<<40)) // What is missed is read the next time.
	for line := range strings.Lines(string(news)) {
		if text, isWhole := strings.CutSuffix(line, "\n"); isWhole {
			noted, value, _ := strings.Cut(text, "\t")
			n.values[noted], n.read = value, n.read+int64(len(line))
		}
	}
	return n.values[key]
}

// open also removes the files of earlier runs. Any step may fail, in a read-only home for one.
func (n *Notes) open() {
	n.opened, n.values = true, map[string]string{}
	if n.path == "" {
		return
	}
	dir := filepath.Dir(n.path)
	_ = os.MkdirAll(dir, 0o700)
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > notesLife {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
	n.file, _ = os.OpenFile(n.path, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600)
}

package tf

import (
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestNotesReachTheOtherProcessesOfARun(t *testing.T) {
	dir := t.TempDir()
	stale, path := filepath.Join(dir, "stale"), filepath.Join(dir, "run")
	old := time.Now().Add(-2 * notesLife)
	if err := os.WriteFile(stale, nil, 0o600); err != nil || os.Chtimes(stale, old, old) != nil {
		t.Fatal("the stale file could not be made", err)
	}
	first, second := &Notes{path: path}, &Notes{path: path}
	for _, value := range []string{"yes", "", "again"} {
		if first.Put("key", value); second.Get("key") != value {
			t.Errorf("the other process has %q, want %q", second.Get("key"), value)
		}
	}
	if _, err := os.Stat(stale); err == nil {
		t.Error("the file of an earlier run is still there")
	}
}

func TestNotesNeedNoFile(t *testing.T) {
	for _, path := range []string{"", filepath.Join(os.DevNull, "run")} {
		notes := &Notes{path: path}
		if notes.Put("key", "yes"); notes.Get("key") != "yes" {
			t.Errorf("with the path %q, a process lacks its own note", path)
		}
	}
}

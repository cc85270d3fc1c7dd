// Command foldblocks shortens the pages that tfplugindocs has written under a folder. A block that a page describes
// several times in the same words is left there once, and all its uses link to that.
package main

import (
	"log"
	"os"
	"path/filepath"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: foldblocks FOLDER")
	}
	if err := run(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func run(folder string) error {
	pages, err := filepath.Glob(filepath.Join(folder, "*", "*.md"))
	if err != nil {
		return err
	}
	for _, path := range pages {
		page, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		if err := os.WriteFile(path, []byte(fold(string(page))), 0o644); err != nil {
			return err
		}
	}
	return nil
}

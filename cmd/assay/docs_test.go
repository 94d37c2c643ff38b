package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var codeBlock = regexp.MustCompile("(?s)```(toml|sh)\n(.*?)```")

// Each job in the manual is run, and each command is run with the page's job beside the example's data.
func TestTheManualsJobsAndCommandsRun(t *testing.T) {
	pages, _ := filepath.Glob("../../docs/*.md")
	for _, page := range pages {
		text, err := os.ReadFile(page)
		dir := t.TempDir()
		if err != nil || os.CopyFS(dir, os.DirFS("../../examples/taxi")) != nil {
			t.Fatal("cannot set up ", page)
		}
		for _, block := range codeBlock.FindAllStringSubmatch(string(text), -1) {
			commands := block[2]
			if block[1] == "toml" {
				if err := os.WriteFile(filepath.Join(dir, "job.toml"), []byte(block[2]), 0o600); err != nil {
					t.Fatal(err)
				}
				commands = "assay run job.toml"
			}
			for command := range strings.Lines(commands) {
				if !strings.HasPrefix(command, "assay ") {
					continue
				}
				shell := exec.Command("sh", "-c", command)
				shell.Dir = dir
				if out, err := shell.CombinedOutput(); err != nil {
					t.Errorf("%s: %s: %v\n%.600s", page, command, err, out)
				}
			}
		}
	}
}

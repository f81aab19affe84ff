package site

import (
	"fmt"
	"slices"
	"testing"
)

func TestGroupByFolder(t *testing.T) {
	paths := []string{"/", "/a/x/1", "/a/x/2", "/a/y/", "/b/1", "/b/2"}
	for most, want := range map[int]string{
		6: "[[/] [/a/x/1] [/a/x/2] [/a/y/] [/b/1] [/b/2]]",
		4: "[[/] [/a/x/1 /a/x/2] [/a/y/] [/b/1 /b/2]]",
		3: "[[/] [/a/x/1 /a/x/2 /a/y/] [/b/1 /b/2]]",
		1: "[[/ /a/x/1 /a/x/2 /a/y/ /b/1 /b/2]]",
	} {
		groups := groupByFolder(paths, most)
		if slices.SortFunc(groups, slices.Compare); fmt.Sprint(groups) != want {
			t.Errorf("at most %d: got %v", most, groups)
		}
	}
}

package state

import (
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/internal/store/aside"
	"github.com/flumec/flumec/runtime/internal/store/saved"
)

// BookmarkName is the file that says where a source or a channel goes on reading.
const BookmarkName = "bookmark.json"

// emptyJournal is what the hdfs sink leaves in version 1 of the layout when it has
// nothing to keep.
const emptyJournal = "flumec in-use files 1\n"

// Folder is a component's folder as it was found.
type Folder struct {
	Path string
	Root string
	// Label has only a kind and a name unless Labelled is set.
	Label    Label
	Labelled bool
}

// Path returns the folder of a component in a root.
func Path(root string, kind component.Kind, name string) string {
	escaped := url.QueryEscape(name)
	if escaped == "." || escaped == ".." {
		escaped = strings.ReplaceAll(escaped, ".", "%2E")
	}
	return filepath.Join(kindFolder(root, kind), escaped)
}

func kindFolder(root string, kind component.Kind) string {
	return filepath.Join(root, "flumec-"+string(kind)+"s")
}

// Folders returns the components' folders in a root.
func Folders(root string) (folders []Folder, err error) {
	for _, kind := range []component.Kind{component.Source, component.Channel, component.Sink} {
		entries, err := os.ReadDir(kindFolder(root, kind))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		for _, entry := range entries {
			name, notOurs := url.QueryUnescape(entry.Name())
			if notOurs != nil || !entry.IsDir() || strings.HasSuffix(name, partialSuffix) {
				continue
			}
			f := Folder{Path: filepath.Join(kindFolder(root, kind), entry.Name()), Root: root, Label: Label{Kind: kind, Name: name}}
			label, err := readLabel(f.Path)
			if err != nil {
				return nil, err
			}
			if label != nil {
				f.Label = *label
				f.Labelled = true
			}
			folders = append(folders, f)
		}
	}
	return folders, nil
}

// Contents is the files of a component's folder that are worth keeping, relative to it.
type Contents struct {
	// Events are the files of saved and set-aside events, which any component of the
	// kind can read.
	Events []string
	// Private are the others, such as the hdfs sink's list of unfinished files.
	Private []string
	// Bookmark is set if there is a file called BookmarkName.
	Bookmark bool
	Bytes    int64
}

// Empty reports whether there is nothing to keep.
func (c Contents) Empty() bool { return c.OnlyBookmark() && !c.Bookmark }

// OnlyBookmark reports whether there is nothing to keep but, perhaps, a bookmark.
func (c Contents) OnlyBookmark() bool { return len(c.Events) == 0 && len(c.Private) == 0 }

// portable returns the files that may move one at a time.
func (c Contents) portable() []string {
	if c.Bookmark {
		return append(slices.Clone(c.Events), BookmarkName)
	}
	return slices.Clone(c.Events)
}

// ContentsOf looks into a component's folder, which need not exist.
func ContentsOf(dir string) (c Contents, err error) {
	err = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		var info fs.FileInfo
		if err == nil {
			info, err = entry.Info()
		}
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		} else if err != nil || entry.IsDir() {
			return err
		}
		name, err := filepath.Rel(dir, path)
		if err != nil {
			return err
		}
		store, _, _ := strings.Cut(filepath.ToSlash(name), "/")
		inStore := store == aside.Folder || store == saved.Folder
		switch {
		case inStore && strings.HasSuffix(name, ".events"):
			c.Events = append(c.Events, name)
		case name == BookmarkName:
			c.Bookmark = true
		case inStore, name == labelName, name == labelName+".tmp", name == BookmarkName+".tmp", isEmptyJournal(path, info):
			return nil
		default:
			c.Private = append(c.Private, name)
		}
		c.Bytes += info.Size()
		return nil
	})
	return c, err
}

func isEmptyJournal(path string, info fs.FileInfo) bool {
	if info.Size() != int64(len(emptyJournal)) {
		return false
	}
	text, _ := os.ReadFile(path) // One that cannot be read is kept.
	return string(text) == emptyJournal
}

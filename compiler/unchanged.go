package compiler

import (
	"bytes"
	"crypto/sha256"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
)

// digest is the hash of something that a check depends on.
type digest [sha256.Size]byte

// checkRecord is a check that passed, with all that decided its outcome.
type checkRecord struct {
	Inputs digest
	// Files and Folders are what it read through the options, by path.
	Files, Folders map[string]digest

	Warnings    int
	Diagnostics []Diagnostic
	Printed     []string // the text of each diagnostic
}

// CheckIfChanged is Check, unless the file at recordPath shows that this compiler has found
// one agent with no error in just the same input. Then the report has the warnings that it
// had, but no Program. If no record can be kept, every call checks.
func CheckIfChanged(files []File, o Options, recordPath string) (report *Report, checked bool, err error) {
	inputs, inputsErr := digestInputs(files, o)
	last, lastErr := readRecord(recordPath)
	if inputsErr == nil && lastErr == nil && last.Inputs == inputs && last.readsAreCurrent(o) {
		return last.report(), false, nil
	}

	record := &checkRecord{Inputs: inputs, Files: map[string]digest{}, Folders: map[string]digest{}}
	report, err = Check(files, record.noteReads(o))
	if err == nil && inputsErr == nil && report.Errors == 0 && len(report.agents) == 1 {
		_ = record.write(recordPath, report) // Without it, the next call checks again.
	}
	return report, true, err
}

// noteReads returns options that note each file and folder as the check reads it.
func (r *checkRecord) noteReads(o Options) Options {
	noting := o
	if o.ReadFile != nil {
		noting.ReadFile = func(path string) ([]byte, error) {
			data, err := o.ReadFile(path)
			r.Files[path] = digestFile(data, err)
			return data, err
		}
	}
	if o.ReadDir != nil {
		noting.ReadDir = func(path string) ([]fs.DirEntry, error) {
			entries, err := o.ReadDir(path)
			r.Folders[path] = digestFolder(entries, err)
			return entries, err
		}
	}
	return noting
}

func (r *checkRecord) readsAreCurrent(o Options) bool {
	for path, was := range r.Files {
		if digestFile(o.ReadFile(path)) != was {
			return false
		}
	}
	for path, was := range r.Folders {
		if digestFolder(o.ReadDir(path)) != was {
			return false
		}
	}
	return true
}

func digestFile(data []byte, err error) digest {
	return sha256.Sum256(fmt.Appendf(nil, "%x %v", sha256.Sum256(data), err))
}

func digestFolder(entries []fs.DirEntry, err error) digest {
	var list []byte
	for _, entry := range entries {
		list = fmt.Appendf(list, "%q %v\n", entry.Name(), entry.Type())
	}
	return digestFile(list, err)
}

// ownDigest tells this compiler from any other, even of the same version.
var ownDigest = sync.OnceValues(func() (digest, error) {
	path, err := os.Executable()
	if err != nil {
		return digest{}, err
	}
	data, err := os.ReadFile(path)
	return sha256.Sum256(data), err
})

// digestInputs covers all that is known before a check.
func digestInputs(files []File, o Options) (digest, error) {
	own, err := ownDigest()
	errs := []error{err}
	hash := sha256.New()
	// The options are printed whole, so that a new one cannot be forgotten.
	plain := o
	plain.Plugins, plain.Jars, plain.ReadFile, plain.ReadDir = nil, nil, nil, nil
	fmt.Fprintf(hash, "%x %#v %t %t %t\n", own, plain, o.Jars == nil, o.ReadFile == nil, o.ReadDir == nil)
	for _, f := range files {
		fmt.Fprintf(hash, "file %q %x\n", f.Name, sha256.Sum256(f.Data))
	}
	for _, p := range o.Plugins {
		errs = append(errs, p.describe(hash))
	}
	if o.Jars != nil {
		for _, j := range o.Jars.all {
			fmt.Fprintf(hash, "jar %q %q\n", j.Path, j.OptionalWith)
			errs = append(errs, j.Describe(hash))
		}
	}
	return digest(hash.Sum(nil)), errors.Join(errs...)
}

// describe writes what a check can see of a plug-in, which is its Go files.
func (p *Plugin) describe(w io.Writer) error {
	fmt.Fprintf(w, "plug-in %q %q\n", p.module.Dir, p.module.ImportPath)
	folder := os.DirFS(p.module.Dir)
	return fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		isGo := filepath.Ext(name) == ".go" || filepath.Base(name) == "go.mod"
		if err != nil || entry.IsDir() || !isGo {
			return err
		}
		data, err := fs.ReadFile(folder, name)
		fmt.Fprintf(w, "%q %x\n", name, sha256.Sum256(data))
		return err
	})
}

func readRecord(path string) (*checkRecord, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	// A record begins with its own hash, since two commands may have written it at once.
	if len(data) < sha256.Size || digest(data) != sha256.Sum256(data[sha256.Size:]) {
		return nil, errors.New("the record is damaged")
	}
	r := new(checkRecord)
	err = gob.NewDecoder(bytes.NewReader(data[sha256.Size:])).Decode(r)
	return r, err
}

// write keeps the record from other users, since a warning quotes its line of the file.
func (r *checkRecord) write(path string, report *Report) error {
	r.Warnings = report.Warnings
	r.Diagnostics = report.Diagnostics
	for _, d := range report.Diagnostics {
		r.Printed = append(r.Printed, d.printed)
	}
	var body bytes.Buffer
	if err := gob.NewEncoder(&body).Encode(r); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	sum := sha256.Sum256(body.Bytes())
	return os.WriteFile(path, append(sum[:], body.Bytes()...), 0o600)
}

func (r *checkRecord) report() *Report {
	for i := range r.Diagnostics {
		r.Diagnostics[i].printed = r.Printed[i]
	}
	return &Report{Diagnostics: r.Diagnostics, Warnings: r.Warnings}
}

package s3a

import (
	"context"
	"errors"
	"io/fs"
	"sync"

	"github.com/flumec/flumec/runtime/internal/hadoop/hadoopfs"
	"github.com/flumec/flumec/runtime/internal/store/filesystem"
)

// remoteStores reads the credential stores that are in HDFS.
type remoteStores struct {
	options hadoopfs.Options

	mu   sync.Mutex
	read map[string]storeFile // by URL
}

type storeFile struct {
	data []byte
	err  error
}

// readFile keeps what it has read, since each secret is looked for under several names.
func (r *remoteStores) readFile(url string) ([]byte, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if known, ok := r.read[url]; ok {
		return known.data, known.err
	}
	files, err := hadoopfs.Open(filesystem.URL{Scheme: "file"}, r.options)
	if err != nil {
		return nil, err
	}
	defer files.Close()
	data, err := files.ReadFile(context.Background(), url)
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		r.read[url] = storeFile{data, err}
	}
	return data, err
}

// forget has the stores read again.
func (r *remoteStores) forget() {
	r.mu.Lock()
	defer r.mu.Unlock()
	clear(r.read)
}

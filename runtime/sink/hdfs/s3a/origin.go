package s3a

import (
	"context"
	"crypto/sha256"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"net/http"
	"os"

	"github.com/minio/minio-go/v7"
)

// originKey is the metadata by which an upload that was not answered is known again.
const originKey = "Flumec-Origin"

// ownerOf returns the run that wrote a spooled file, or "" for a file from version 1 of the journal.
func (s *store) ownerOf(name string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if owner, recovered := s.earlierOwners[name]; recovered {
		return owner
	}
	return s.owner
}

// originOf returns the value of originKey. It is the same wherever the spool is
// moved or copied, and differs between two sinks even for the same name and bytes.
func originOf(owner, name string, content io.Reader) (string, error) {
	checksum := crc32.New(crc32.MakeTable(crc32.Castagnoli))
	size, err := io.Copy(checksum, content)
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q %q %d %d", owner, name, size, checksum.Sum32()))), nil
}

// matchLateUpload follows an upload that found its key taken. It returns nil if an
// earlier request for the same file took it, which the store finished late or did
// not answer, and fs.ErrExist if another writer did.
func matchLateUpload(ctx context.Context, l *link, bucket string, u upload) error {
	object, err := l.StatObject(ctx, bucket, u.key, minio.StatObjectOptions{})
	status := minio.ToErrorResponse(err).StatusCode
	switch {
	case err == nil && object.UserMetadata[originKey] == u.origin:
		return nil
	case err == nil, status == http.StatusNotFound, status == http.StatusForbidden:
		return fs.ErrExist // If it cannot be known, a second copy is better than none.
	}
	return err
}

// matchVersion1 returns nil if an object is the upload of a file from version 1 of
// the journal, and fs.ErrExist if it is not. That version's origin has the spool's
// path in it, so once the spool has moved, only the bytes can tell.
func matchVersion1(ctx context.Context, l *link, bucket string, object minio.ObjectInfo, u upload) error {
	info, err := u.File.Stat()
	if err != nil {
		return err
	}
	origin := object.UserMetadata[originKey]
	if origin == "" || object.Size != info.Size() {
		return fs.ErrExist
	}
	host, err := os.Hostname()
	if err != nil {
		return err
	}
	unmoved := fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, host, u.File.Name(), info.ModTime().UnixNano(), info.Size())))
	if origin == unmoved {
		return nil
	}

	body, err := l.GetObject(ctx, bucket, u.key, minio.GetObjectOptions{})
	if err != nil {
		return err
	}
	defer body.Close() //nolint:errcheck // It is only read.
	theirs, err := digest(body)
	if minio.ToErrorResponse(err).StatusCode == http.StatusForbidden {
		return fs.ErrExist // A second copy is better than none.
	}
	if err != nil {
		return err
	}
	ours, err := digest(io.NewSectionReader(u.Content, 0, u.Content.Size()))
	if err != nil {
		return err
	}
	if ours != theirs {
		return fs.ErrExist
	}
	return nil
}

func digest(content io.Reader) (string, error) {
	hash := sha256.New()
	_, err := io.Copy(hash, content)
	return string(hash.Sum(nil)), err
}

package s3a

import (
	"cmp"
	"errors"
	"net/http"
	"sync"

	"github.com/minio/minio-go/v7"
)

// outageFolders is how many folders in a row must meet a server's error before the
// whole store counts as down. S3 throttles each prefix on its own.
const outageFolders = 16

// failures knows where uploads fail. No file is begun there, so that events wait in
// the channel and the spool cannot fill the disk. It is safe for concurrent use.
type failures struct {
	mu       sync.Mutex
	outage   error
	byFolder map[string]error
	inARow   int // folders that have met a server's error since the last upload
}

// isConfined reports whether an error may concern only some keys.
func isConfined(err error) bool {
	response, answered := errors.AsType[minio.ErrorResponse](err)
	switch response.Code {
	case "NoSuchBucket", "InvalidAccessKeyId", "SignatureDoesNotMatch", "ExpiredToken", "InvalidToken", "RequestTimeTooSkewed",
		"AuthorizationHeaderMalformed", "PermanentRedirect", "AllAccessDisabled":
		return false
	}
	return answered
}

// note records how an upload to a folder ended.
func (f *failures) note(folder string, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	switch {
	case err == nil:
		f.outage = nil
		f.inARow = 0
		delete(f.byFolder, folder)
	case !isConfined(err):
		f.outage = err
	default:
		if f.byFolder[folder] == nil && minio.ToErrorResponse(err).StatusCode >= http.StatusInternalServerError {
			f.inARow++
		}
		f.byFolder[folder] = err
		f.outage = nil
		if f.inARow >= outageFolders {
			f.outage = err
		}
	}
}

// in returns why no file may be begun in a folder, or nil.
func (f *failures) in(folder string) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	return cmp.Or(f.outage, f.byFolder[folder])
}

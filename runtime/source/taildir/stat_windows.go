package taildir

import (
	"io/fs"
	"os"
	"syscall"
)

// openFile lets others rename and delete the file, which os.Open does not.
func openFile(path string) (*os.File, error) {
	name, err := syscall.UTF16PtrFromString(path)
	if err != nil {
		return nil, err
	}
	const share = syscall.FILE_SHARE_READ | syscall.FILE_SHARE_WRITE | syscall.FILE_SHARE_DELETE
	h, err := syscall.CreateFile(name, syscall.GENERIC_READ, share, nil, syscall.OPEN_EXISTING, syscall.FILE_FLAG_BACKUP_SEMANTICS, 0)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	return os.NewFile(uintptr(h), path), nil
}

// lstatPath follows links, which matter only where they can be watched.
func lstatPath(path string) (status, error) { return statPath(path) }

func statPath(path string) (status, error) {
	f, err := openFile(path)
	if err != nil {
		return status{}, err
	}
	defer f.Close() //nolint:errcheck // It was only read.
	return statFile(f)
}

func statFile(f *os.File) (status, error) {
	var d syscall.ByHandleFileInformation
	if err := syscall.GetFileInformationByHandle(syscall.Handle(f.Fd()), &d); err != nil {
		return status{}, &fs.PathError{Op: "stat", Path: f.Name(), Err: err}
	}
	s := status{
		id:   fileID{uint64(d.VolumeSerialNumber), uint64(d.FileIndexHigh)<<32 | uint64(d.FileIndexLow)},
		size: int64(d.FileSizeHigh)<<32 | int64(d.FileSizeLow), modified: d.LastWriteTime.Nanoseconds(), deleted: d.NumberOfLinks == 0,
	}
	if d.FileAttributes&syscall.FILE_ATTRIBUTE_DIRECTORY != 0 {
		s.mode = fs.ModeDir
	}
	return s, nil
}

package embedded

import (
	"errors"
	"io/fs"
	"os"
	"sync"
)

// logLimit bounds each log file, and the one predecessor kept as NAME.1.
const logLimit = 2 << 20

// logFile is a bounded log in the stack's directory.
type logFile struct {
	dir  directory
	name string

	mutex  sync.Mutex
	file   *os.File // nil until the first write
	size   int64
	closed bool
}

func (l *logFile) Write(entry []byte) (int, error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.closed {
		return len(entry), nil
	}
	if l.file != nil && l.size >= logLimit {
		_ = l.file.Close()
		l.file = nil
	}
	if l.file == nil {
		file, size, err := l.dir.openLog(l.name)
		if err != nil {
			return 0, err
		}
		l.file, l.size = file, size
	}
	written, err := l.file.Write(entry)
	l.size += int64(written)
	return written, err
}

// Close makes the log discard whatever is written later.
func (l *logFile) Close() error {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.closed = true
	if l.file == nil {
		return nil
	}
	return l.file.Close()
}

// openLog opens a log for appending, first setting it aside if it is full.
func (d directory) openLog(name string) (file *os.File, size int64, err error) {
	switch info, err := d.Stat(name); {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return nil, 0, err
	case info.Size() < logLimit:
		size = info.Size()
	default:
		if err := d.Rename(name, name+".1"); err != nil {
			return nil, 0, err
		}
	}
	file, err = d.OpenFile(name, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	return file, size, err
}

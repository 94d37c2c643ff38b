package dialects

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"time"
)

const (
	// ConnectTimeout is how long a server has to answer, unless the URL says otherwise.
	ConnectTimeout = 15 * time.Second
	// CancelTimeout is how long it has to take note of a cancellation.
	CancelTimeout = 3 * time.Second
)

// Retry connects again, over about two seconds, while the server is unreachable or, as notReady tells, not yet ready.
func Retry[T any](ctx context.Context, notReady func(error) bool, connect func() (T, error)) (T, error) {
	for pause := 250 * time.Millisecond; ; pause *= 2 {
		connection, err := connect()
		if err == nil || pause > time.Second || !unreachable(err) && (notReady == nil || !notReady(err)) {
			return connection, err
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return connection, err
		}
	}
}

// unreachable leaves out a timeout, which has had its wait.
func unreachable(err error) bool {
	if failure, ok := errors.AsType[*net.OpError](err); ok {
		return !failure.Timeout()
	}
	return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
}

// Interruption explains the bare EOF or reset that a driver gives when the server goes away. Other errors stay as they are.
func Interruption(err error) error {
	if unreachable(err) {
		return fmt.Errorf("the server does not answer: %w", err)
	}
	return err
}

// Abandon waits for work that does not heed a context, but only until the context ends.
func Abandon[T any](ctx context.Context, work func() (T, error)) (T, error) {
	var value, none T
	done := make(chan error, 1)
	go func() {
		var err error
		value, err = work()
		done <- err
	}()
	select {
	case err := <-done:
		return value, err
	case <-ctx.Done():
		return none, context.Cause(ctx)
	}
}

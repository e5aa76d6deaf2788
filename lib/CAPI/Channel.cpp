//===- Channel.cpp - Messages between the library and a worker ------------===//

#include "Channel.h"

#include "tile/Support/Failures.h"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

using namespace tile;
using namespace tile::capi;

Channel::~Channel() { close(socket); }

void Channel::transfer(short event, size_t size,
                       function_ref<ssize_t(size_t)> move) {
  for (size_t done = 0; done < size;) {
    checkInterrupt();
    ssize_t count = move(done);
    if (count > 0) {
      done += count;
    } else if (count < 0 && errno == EAGAIN) {
      pollfd request{socket, event};
      poll(&request, 1, kInterruptCheckPeriod.count());
    } else {
      throw ChannelClosed();
    }
  }
}

void Channel::write(StringRef bytes) {
  transfer(POLLOUT, bytes.size(), [&](size_t done) {
    return ::send(socket, bytes.data() + done, bytes.size() - done,
                  MSG_DONTWAIT | MSG_NOSIGNAL);
  });
}

void Channel::read(MutableArrayRef<char> bytes) {
  transfer(POLLIN, bytes.size(), [&](size_t done) {
    return recv(socket, &bytes[done], bytes.size() - done, MSG_DONTWAIT);
  });
}

void Channel::send(StringRef message) {
  size_t size = message.size();
  write({reinterpret_cast<const char *>(&size), sizeof(size)});
  write(message);
}

std::string Channel::receive() {
  size_t size = 0;
  read({reinterpret_cast<char *>(&size), sizeof(size)});
  std::string message(size, '\0');
  read({message.data(), size});
  return message;
}

// Marks ranges, closes every descriptor as a daemon does, writes the file that it is given, and
// ends without its exit handlers.

#include <fcntl.h>
#include <nvtx3/nvToolsExt.h>
#include <unistd.h>

int main(int /*argc*/, char** argv) {
  nvtxRangePushA("outer");
  closefrom(3);
  const int file = creat(argv[1], 0600);
  nvtxDomainHandle_t domain = nvtxDomainCreateA("library");
  nvtxEventAttributes_t attributes{NVTX_VERSION, NVTX_EVENT_ATTRIB_STRUCT_SIZE};
  attributes.messageType = NVTX_MESSAGE_TYPE_REGISTERED;
  attributes.message.registered = nvtxDomainRegisterStringW(domain, L"étape");
  for (int i = 0; i < 5; ++i) {
    nvtxDomainRangePushEx(domain, &attributes);
    nvtxRangeEnd(nvtxRangeStartA("inner"));
    nvtxDomainRangePop(domain);
  }
  _exit(write(file, "mine", 4) == 4 ? 0 : 1);
}

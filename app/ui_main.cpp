#include <QApplication>
#include <QCommandLineParser>
#include <QSocketNotifier>
#include <csignal>
#include <cstdio>

#include "ui/main_window.h"

int main(int argc, char** argv) {
  // Qt would abort.
  if (qEnvironmentVariableIsEmpty("DISPLAY") && qEnvironmentVariableIsEmpty("WAYLAND_DISPLAY") &&
      qEnvironmentVariableIsEmpty("QT_QPA_PLATFORM")) {
    std::fputs(
        "rafter: error: there is no display. `rafter roofline` and `rafter show` need none.\n",
        stderr);
    return 3;
  }
  std::signal(SIGPIPE, SIG_IGN);
  const QApplication app(argc, argv);
  QApplication::setApplicationName("Rafter");
  QApplication::setApplicationVersion(RAFTER_VERSION);
  QCommandLineParser parser;
  parser.addHelpOption();
  parser.addVersionOption();
  parser.addPositionalArgument("FILE", "Saved reports, or the numbers of runs", "[FILE...]");
  parser.process(app);

  rafter::ui::MainWindow window;
  const QSocketNotifier interrupted(rafter::stop_on_signals().fd(), QSocketNotifier::Read);
  QObject::connect(&interrupted, &QSocketNotifier::activated, [] { QApplication::exit(); });
  window.open(parser.positionalArguments());
  window.show();
  return QApplication::exec();
}

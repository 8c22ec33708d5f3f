#include "cli/question.h"

#include <unistd.h>

#include <iostream>

#include "core/tasks.h"

namespace k8slab {

Confirm ask_unless_told(const Options& options) {
  return [yes = options.yes](const Strings& losses) {
    if (yes) return;
    const std::string warning = "this destroys data:\n  " + join(losses, "\n  ");
    if (isatty(STDIN_FILENO) == 0) throw Error(warning, "Nothing was changed. Pass --yes to go ahead.");
    std::cerr << warning << "\nGo ahead? [y/N] ";
    std::string answer;
    std::getline(std::cin, answer);
    check_cancelled();
    if (lower(trim(answer)) != "y" && lower(trim(answer)) != "yes")
      throw Error("not confirmed", "Nothing was changed.");
  };
}

}  // namespace k8slab

/* An Oclgrind plugin that logs what each work-item does, as an oracle that shares no code with
 * cltrail. It needs unoptimised kernels and one worker thread. Each line of $ORACLE_LOG is
 *
 *     launch item line kind subject numbers...
 *
 * where item is -1 for what a work-group does as a whole. */
#include <oclgrind/Context.h>
#include <oclgrind/Kernel.h>
#include <oclgrind/KernelInvocation.h>
#include <oclgrind/Memory.h>
#include <oclgrind/Plugin.h>
#include <oclgrind/WorkGroup.h>
#include <oclgrind/WorkItem.h>

#include <llvm/IR/Function.h>
#include <llvm/IR/Instructions.h>

#include <fstream>

using namespace oclgrind;

namespace
{

bool is_image_function(llvm::StringRef name)
{
    return name.contains("read_image") || name.contains("write_image");
}

class Oracle : public Plugin
{
  public:
    explicit Oracle(const Context *context) : Plugin(context), out(getenv("ORACLE_LOG"))
    {
    }

    bool isThreadSafe() const override
    {
        return false;
    }

    void kernelBegin(const KernelInvocation *started) override
    {
        invocation = started;
        launch++;
    }

    void kernelEnd(const KernelInvocation *) override
    {
        out.flush();
    }

    void memoryLoad(const Memory *memory, const WorkItem *item, size_t address,
                    size_t size) override
    {
        access("load", memory, item, item->getWorkGroup(), address, size);
    }

    void memoryStore(const Memory *memory, const WorkItem *item, size_t address, size_t size,
                     const uint8_t *) override
    {
        access("store", memory, item, item->getWorkGroup(), address, size);
    }

    void memoryLoad(const Memory *memory, const WorkGroup *group, size_t address,
                    size_t size) override
    {
        access("load", memory, nullptr, group, address, size);
    }

    void memoryStore(const Memory *memory, const WorkGroup *group, size_t address, size_t size,
                     const uint8_t *) override
    {
        access("store", memory, nullptr, group, address, size);
    }

    void memoryAtomicLoad(const Memory *memory, const WorkItem *item, AtomicOp, size_t address,
                          size_t size) override
    {
        access("atomic", memory, item, item->getWorkGroup(), address, size);
    }

    void instructionExecuted(const WorkItem *item, const llvm::Instruction *instruction,
                             const TypedValue &) override
    {
        if (const auto *branch = llvm::dyn_cast<llvm::BranchInst>(instruction)) {
            if (branch->isConditional()) {
                bool taken = item->getOperand(branch->getCondition()).getUInt();
                start(item, "jump") << branch->getSuccessor(!taken)->getName().str() << '\n';
            }
        } else if (const auto *choice = llvm::dyn_cast<llvm::SelectInst>(instruction)) {
            if (!choice->getCondition()->getType()->isVectorTy())
                start(item, "branch")
                    << "- " << item->getOperand(choice->getCondition()).getUInt() << '\n';
        } else if (const auto *cases = llvm::dyn_cast<llvm::SwitchInst>(instruction)) {
            /* Clang's own switches, which end lifetimes on the way out of a scope, are not the
             * source's. */
            if (!cases->getCondition()->getName().startswith("cleanup.dest"))
                start(item, "branch")
                    << "- " << item->getOperand(cases->getCondition()).getSInt() << '\n';
        } else if (const auto *call = llvm::dyn_cast<llvm::CallInst>(instruction)) {
            called(item, call);
        } else if (llvm::isa<llvm::ReturnInst>(instruction)) {
            if (item->getState() != WorkItem::FINISHED)
                start(item, "return", instruction) << "-\n";
        }
    }

  private:
    std::ofstream out;
    const KernelInvocation *invocation = nullptr;
    long launch = -1;

    std::ostream &start(const WorkItem *item, const char *kind,
                        const llvm::Instruction *instruction = nullptr)
    {
        if (!item)
            return out << launch << " -1 0 " << kind << ' ';
        Size3 id = item->getGlobalID(), offset = invocation->getGlobalOffset();
        Size3 size = invocation->getGlobalSize();
        size_t linear = id.x - offset.x + size.x * (id.y - offset.y + size.y * (id.z - offset.z));
        const auto &place =
            (instruction ? instruction : item->getCurrentInstruction())->getDebugLoc();
        return out << launch << ' ' << linear << ' ' << (place ? place.getLine() : 0) << ' ' << kind
                   << ' ';
    }

    void called(const WorkItem *item, const llvm::CallInst *call)
    {
        const auto *callee =
            llvm::cast<llvm::Function>(call->getCalledOperand()->stripPointerCasts());
        llvm::StringRef name = callee->getName();
        if (!callee->isDeclaration()) {
            start(item, "call", call) << "-\n";
        } else if (name.contains("barrier") || name.contains("wait_group_events")) {
            start(item, "barrier") << "-\n";
        } else if (is_image_function(name)) {
            bool written = name.contains("write_image");
            TypedValue at =
                item->getOperand(call->getArgOperand(written ? 1 : call->arg_size() - 1));
            bool real = call->getArgOperand(written ? 1 : call->arg_size() - 1)
                            ->getType()
                            ->isFPOrFPVectorTy();
            start(item, "image") << (written ? "store" : "load");
            for (unsigned i = 0; i < std::min(at.num, 3U); i++)
                out << ' ' << (real ? at.getFloat(i) : static_cast<double>(at.getSInt(i)));
            out << '\n';
        }
    }

    /* The parameters and variables that own a buffer, joined by '|'. */
    std::string owners(const Memory *memory, const WorkGroup *group, size_t address) const
    {
        std::string names;
        const Kernel *kernel = invocation->getKernel();
        for (auto entry = kernel->values_begin(); entry != kernel->values_end(); ++entry) {
            const llvm::Type *type = entry->first->getType();
            if (!type->isPointerTy() || type->getPointerAddressSpace() == AddrSpacePrivate)
                continue;
            bool local = type->getPointerAddressSpace() == AddrSpaceLocal;
            if (local != (memory->getAddressSpace() == AddrSpaceLocal))
                continue;
            size_t base =
                local ? group->getLocalMemoryAddress(entry->first) : entry->second.getPointer();
            if (memory->extractBuffer(base) == memory->extractBuffer(address))
                names += (names.empty() ? "" : "|") + entry->first->getName().str();
        }
        return names.empty() ? "?" : names;
    }

    void access(const char *kind, const Memory *memory, const WorkItem *item,
                const WorkGroup *group, size_t address, size_t size)
    {
        if (memory->getAddressSpace() == AddrSpacePrivate)
            return;
        const auto *call =
            item ? llvm::dyn_cast<llvm::CallInst>(item->getCurrentInstruction()) : nullptr;
        if (call && is_image_function(call->getCalledOperand()->getName()))
            return;
        start(item, kind) << owners(memory, group, address) << ' ' << memory->extractOffset(address)
                          << ' ' << size << '\n';
    }
};

Oracle *oracle;

} // namespace

extern "C" void initializePlugins(Context *context)
{
    oracle = new Oracle(context);
    context->registerPlugin(oracle);
}

extern "C" void releasePlugins(Context *context)
{
    context->unregisterPlugin(oracle);
    delete oracle;
}

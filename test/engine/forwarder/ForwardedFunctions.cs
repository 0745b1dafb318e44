using System.Reflection;
using System.Reflection.Emit;
using Microsoft.Azure.WebJobs;
using Microsoft.Azure.WebJobs.Extensions.DurableTask;

/// <summary>
/// WebJobs wants one method for each function. As the Functions host does, this emits them at start-up:
/// <c>static Task&lt;object&gt; name([XTrigger] string payload) => NodeWorker.Call(trigger, name, payload)</c>.
/// </summary>
class ForwardedFunctions(IConfigurationSection triggersByName) : ITypeLocator
{
    static readonly Dictionary<string, Type> Attributes = new()
    {
        ["orchestrationTrigger"] = typeof(OrchestrationTriggerAttribute),
        ["activityTrigger"] = typeof(ActivityTriggerAttribute),
        ["entityTrigger"] = typeof(EntityTriggerAttribute),
    };

    public IReadOnlyList<Type> GetTypes()
    {
        var functions = AssemblyBuilder.DefineDynamicAssembly(new AssemblyName("App"), AssemblyBuilderAccess.Run)
            .DefineDynamicModule("App")
            .DefineType("Functions", TypeAttributes.Public);
        foreach (var function in triggersByName.GetChildren())
        {
            if (Attributes.TryGetValue(function.Value!, out var attribute))
                Define(functions, function.Key, function.Value!, attribute);
        }
        return [functions.CreateType(), typeof(ClientBinding)];
    }

    static void Define(TypeBuilder functions, string name, string trigger, Type attribute)
    {
        var method = functions.DefineMethod(
            name, MethodAttributes.Public | MethodAttributes.Static, typeof(Task<object>), [typeof(string)]);
        method.SetCustomAttribute(new(typeof(FunctionNameAttribute).GetConstructor([typeof(string)])!, [name]));
        // A string parameter is what selects the out-of-process protocol.
        method.DefineParameter(1, ParameterAttributes.None, "payload")
            .SetCustomAttribute(new(attribute.GetConstructor([])!, []));
        var body = method.GetILGenerator();
        body.Emit(OpCodes.Ldstr, trigger);
        body.Emit(OpCodes.Ldstr, name);
        body.Emit(OpCodes.Ldarg_0);
        body.Emit(OpCodes.Call, typeof(NodeWorker).GetMethod(nameof(NodeWorker.Call))!);
        body.Emit(OpCodes.Ret);
    }
}
